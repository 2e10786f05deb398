# terraform_data is built in, so this stand-in for a cluster needs no provider and no account.
resource "terraform_data" "cluster" {
  input = {
    name      = var.name
    region    = var.region
    version   = var.kubernetes_version
    node_pool = var.node_pool
    tags      = var.tags
  }

  triggers_replace = var.registry_token
}

output "summary" {
  value = "${var.name} runs Kubernetes ${var.kubernetes_version} in ${var.region}"
}
