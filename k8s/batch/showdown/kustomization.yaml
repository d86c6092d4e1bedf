apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
  - target: {kind: Job}
    patch: |
      # A new batch needs a new name. After the game go any flags of `tallgrass play`.
      - {op: replace, path: /metadata/name, value: showdown-1}
      - {op: add, path: /spec/template/spec/containers/0/args, value: [showdown]}
