# Bobcat 1.1 NVFP4 and Flash on one 96 GB card, with their cascade as the default model.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tallgrass
resources: [../../base]
# This list can also hold ../../stop, with or without TLS.
# components: [../../tls]
images:
  - {name: tallgrass-scorer, newName: registry.example/tallgrass-scorer, newTag: 0.1.0}
configMapGenerator:
  # Put in what you pay for one replica.
  - name: price
    literals: [TALLGRASS_GPU_HOUR_PRICE=2.00]
  # Put in each model's commit. Each replica pulls for itself, so a branch could differ between two.
  - name: revisions
    literals:
      - FAST_REVISION=set-FAST_REVISION-in-kustomization.yaml
      - STRONG_REVISION=set-STRONG_REVISION-in-kustomization.yaml
patches:
  - target: {kind: StatefulSet, name: scorer}
    path: scorer.yaml
