apiVersion: v2
name: varsmith
description: The variable layer for Terraform and OpenTofu, as a Kubernetes operator
type: application
version: 0.1.0
appVersion: "0.1.0"
# The first release in which a Job is not Failed until its pod has ended, which "one Job at a time" relies on.
kubeVersion: ">=1.31.0-0"
