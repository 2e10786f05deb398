variable "name" { type = string }
variable "endpoint" { type = string }
variable "replicas" { type = number }

variable "token" {
  type      = string
  sensitive = true
}

resource "terraform_data" "release" {
  input = { endpoint = var.endpoint, token = var.token, replicas = var.replicas }
}

output "url" { value = "${var.endpoint}/${var.name}" }
