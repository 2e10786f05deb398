variable "name" {
  description = "The cluster's name."
  type        = string
}

variable "region" {
  description = "Where the cluster runs."
  type        = string
}

variable "kubernetes_version" {
  description = "The control plane's minor version."
  type        = string
  default     = "1.29"

  validation {
    condition     = can(regex("^1\\.[0-9]+$", var.kubernetes_version))
    error_message = "Give a minor version, such as 1.31."
  }
}

variable "node_pool" {
  description = "The size and bounds of the default node pool."
  type = object({
    size = optional(string, "medium")
    min  = optional(number, 1)
    max  = optional(number, 3)
  })
  default = {}

  validation {
    condition     = var.node_pool.min <= var.node_pool.max
    error_message = "min must not exceed max."
  }
}

variable "tags" {
  description = "Tags for everything that the cluster owns."
  type        = map(string)
  default     = {}
}

variable "registry_token" {
  description = "Lets the nodes pull images."
  type        = string
  sensitive   = true
}
