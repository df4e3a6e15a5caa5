# Backups in a bucket of a Ceph object gateway, mounted through a CSI driver or written by datasafed.
apiVersion: dataprotection.kubeblocks.io/v1alpha1
kind: StorageProvider
metadata:
  name: ceph-rgw
spec:
  csiDriverName: ru.yandex.s3.csi
  csiDriverSecretTemplate: |
    endpoint: {{ .Parameters.gateway | quote }}
    accessKeyID: {{ .Parameters.accessKey | quote }}
    secretAccessKey: {{ .Parameters.secretKey | quote }}
  storageClassTemplate: |
    provisioner: ru.yandex.s3.csi
    parameters:
      bucket: {{ .Parameters.bucket | quote }}
      mounter: geesefs
      {{- range list "provisioner" "controller-publish" "node-stage" "node-publish" }}
      csi.storage.k8s.io/{{ . }}-secret-name: {{ $.CSIDriverSecretRef.Name }}
      csi.storage.k8s.io/{{ . }}-secret-namespace: {{ $.CSIDriverSecretRef.Namespace }}
      {{- end }}
  datasafedConfigTemplate: |
    [storage]
    type = s3
    provider = Ceph
    endpoint = {{ .Parameters.gateway }}
    root = {{ .Parameters.bucket }}
    # Otherwise it tries to create the bucket, which the user of an ObjectBucketClaim may not.
    no_check_bucket = true
    access_key_id = {{ .Parameters.accessKey }}
    secret_access_key = {{ .Parameters.secretKey }}
  parametersSchema:
    credentialFields: [accessKey, secretKey]
    openAPIV3Schema:
      type: object
      required: [bucket, accessKey, secretKey]
      properties:
        gateway:
          description: The URL of the object gateway.
          type: string
          default: http://rook-ceph-rgw-backups.rook-ceph.svc
        bucket:
          description: A bucket that already exists.
          type: string
        accessKey:
          description: The access key of a gateway user who may write to the bucket.
          type: string
        secretKey:
          description: That user's secret key.
          type: string
