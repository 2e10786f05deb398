"""Giving git a password, here or in a Job, without putting it in an argument."""

# Git asks this helper, which answers from the environment.
CREDENTIAL_HELPER = (
    '!f() { printf "username=%s\\npassword=%s\\n" "$VARSMITH_GIT_USERNAME" "$VARSMITH_GIT_PASSWORD"; }; f'
)
