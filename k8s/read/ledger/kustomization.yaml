# Reads the ledger of a replica that is gone. Put its number at the end of the claim's name.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
nameSuffix: -ledger
patches:
  - target: {kind: Job}
    patch: |
      - op: replace
        path: /spec/template/spec/volumes/0/persistentVolumeClaim/claimName
        value: ledger-scorer-1
      - op: add
        path: /spec/template/spec/containers/0/args
        value: [cost, --ledger=/volume/ledger.sqlite]
