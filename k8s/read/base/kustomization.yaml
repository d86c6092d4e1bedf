# Not for use alone: ../results and ../ledger name the volume and the command.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tallgrass
resources: [job.yaml]
images:
  - {name: tallgrass-client, newName: registry.example/tallgrass-client, newTag: 0.1.0}
