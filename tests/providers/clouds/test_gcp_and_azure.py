"""What is particular to Google's and Azure's secrets."""

import logging

import pytest

from tests.reading import PASSWORD, source, stopped
from tests.servers.gcp import service_account
from tests.support import secret, stack
from varsmith.language.problems import VarsmithError
from varsmith.providers.azure.reader import vault_url
from varsmith.providers.gcp.reader import usual_endpoint


def test_googles_application_credentials_log_in(work, clouds):
    clouds.gcp.put("app", '{"a": 1}')
    source(work, **clouds.source("GcpSecret", "app", optional=True))
    work.setenv(GOOGLE_OAUTH_ACCESS_TOKEN=PASSWORD)
    assert "wrong or has expired" in stopped(work)
    work.setenv(GOOGLE_OAUTH_ACCESS_TOKEN=None, GOOGLE_APPLICATION_CREDENTIALS=work.write("bad.json", PASSWORD))
    assert "no usable login" in stopped(work)
    work.setenv(GOOGLE_APPLICATION_CREDENTIALS=work.write("key.json", service_account(token_uri=clouds.gcp.url)))
    assert work.values() == {"a": 1}


def test_a_regional_google_secret_and_a_version_written_as_a_number(work, clouds):
    clouds.gcp.put("app", '{"a": 1}', "europe-west1")
    clouds.gcp.put("app", '{"a": 2}', "europe-west1")
    source(work, **clouds.source("GcpSecret", "app", location="europe-west1", version=1))
    assert work.values() == {"a": 1}


@pytest.mark.parametrize("kind", ["GcpSecret", "AzureSecret"])
def test_a_disabled_version_is_not_absent(work, clouds, kind):
    clouds.server(kind).put("app", None)
    source(work, **clouds.source(kind, "app", optional=True))
    assert "disabled" in stopped(work)


def test_a_wrong_azure_client_secret_is_neither_printed_nor_logged(work, clouds, caplog):
    caplog.set_level(logging.DEBUG)
    taken = stack(varsFrom=[clouds.source("AzureSecret", "app", credentialsFrom={"name": "login"}, optional=True)])
    work.manifests(taken, secret("login", **clouds.login | {"AZURE_CLIENT_SECRET": PASSWORD}))
    assert "no login that Azure accepts" in stopped(work)
    assert PASSWORD in str(clouds.azure.requests[-1].reply)
    assert PASSWORD not in caplog.text


def test_the_usual_addresses():
    assert usual_endpoint(None) == "https://secretmanager.googleapis.com"
    assert usual_endpoint("europe-west1") == "https://secretmanager.europe-west1.rep.googleapis.com"
    assert vault_url("team") == vault_url("https://team.vault.azure.net/") == "https://team.vault.azure.net"
    with pytest.raises(VarsmithError, match="has no path"):
        vault_url("https://team.vault.azure.net/secrets/app")
