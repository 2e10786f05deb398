apiVersion: tf.galleybytes.com/v1beta1
kind: Terraform
metadata: {name: bucket, namespace: default}
spec:
  terraformVersion: 1.5.7
  terraformModule:
    source: git::https://git.example.com/platform/modules.git//bucket?ref=v2.1.0
  backend: |
    terraform {
      backend "s3" {
        bucket     = "state"
        key        = "bucket.tfstate"
        region     = "eu-west-1"
        secret_key = "inline-backend-credential"
      }
    }
  serviceAccount: terraform
  keepLatestPodsOnly: true
  credentials:
    - secretNameRef: {name: database, namespace: elsewhere, key: ignored}
  taskOptions:
    - for: ["*"]
      envFrom:
        - prefix: TF_VAR_
          configMapRef: {name: settings}
      env:
        - {name: TF_VAR_name, value: logs}
    - for: [plan]
      env:
        - {name: TF_VAR_region, value: eu-west-1}
        - {name: TF_LOG, value: debug}
    - for: [postapply]
      script:
        inline: |
          echo done
