# sprout on two cores, which plays both games and tries out everything but the GPU.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tallgrass
resources: [../../base]
# This list can also hold ../../stop, with or without TLS.
# components: [../../tls]
images:
  - {name: tallgrass-scorer, newName: registry.example/tallgrass-scorer-cpu, newTag: 0.1.0}
configMapGenerator:
  # Put in what you pay for one replica.
  - name: price
    literals: [TALLGRASS_GPU_HOUR_PRICE=0.10]
patches:
  - target: {kind: StatefulSet, name: scorer}
    path: scorer.yaml
