# Bobcat 1.1 NVFP4 and Flash on one 96 GB card, with their cascade as the default model.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tallgrass
resources: [../../base]
images:
  - {name: tallgrass-scorer, newName: registry.example/tallgrass-scorer, newTag: 0.1.0}
configMapGenerator:
  # Put in what you pay for one replica.
  - name: price
    literals: [TALLGRASS_GPU_HOUR_PRICE=2.00]
patches:
  - target: {kind: StatefulSet, name: scorer}
    path: scorer.yaml
