# terraform_data stands in for a cloud's resources, so that the example needs no account and no provider.
variable "name" { type = string }
variable "cidr" { type = string }
variable "zones" { type = number }

resource "terraform_data" "vpc" {
  input = { id = "vpc-${var.name}", cidr = var.cidr }
}

resource "terraform_data" "subnet" {
  count = var.zones
  input = cidrsubnet(var.cidr, 8, count.index)
}

output "vpc" { value = terraform_data.vpc.output }
output "subnets" { value = terraform_data.subnet[*].output }
