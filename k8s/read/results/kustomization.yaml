# Reports on the batches' run folders.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
nameSuffix: -results
patches:
  - target: {kind: Job}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args, value: [report, /volume]}
