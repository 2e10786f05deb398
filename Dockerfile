FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/varsmith \
 && /opt/varsmith/bin/pip install --no-cache-dir --constraint constraints.txt '.[operator,aws,azure,gcp]'

FROM python:3.11-slim
# git and ssh fetch modules, and ssh needs a user with a name. There is no engine: tenants' code runs only in Jobs.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git openssh-client tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 65532 --user-group --no-create-home --home-dir /tmp --shell /usr/sbin/nologin varsmith
COPY --from=build /opt/varsmith /opt/varsmith
ENV PATH=/opt/varsmith/bin:$PATH
USER 65532:65532
EXPOSE 8080
# tini reaps the helpers that a timed-out git leaves behind.
ENTRYPOINT ["tini", "--", "varsmith"]
CMD ["operator", "--listen=:8080"]
