variable "name" { type = string }
variable "vpc_id" { type = string }
variable "subnets" { type = list(string) }
variable "nodes" { type = number }

resource "terraform_data" "cluster" {
  input = { vpc = var.vpc_id, nodes = var.nodes }

  lifecycle {
    # As a cloud would refuse it.
    precondition {
      condition     = var.nodes >= length(var.subnets)
      error_message = "Each subnet needs a node."
    }
  }
}

resource "terraform_data" "pool" {
  for_each = toset(var.subnets)
  input    = each.key
}

output "endpoint" { value = "https://${var.name}.example.com" }

output "token" {
  value     = sha256(terraform_data.cluster.id)
  sensitive = true
}
