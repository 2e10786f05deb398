# Written by Varsmith for sample/app; edits will be lost. Sensitive: token
size = 2
tags = {
  "café" = "$${x}"
}
token = "second-token"
