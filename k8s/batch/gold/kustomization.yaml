apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base]
patches:
  - target: {kind: Job}
    patch: |
      # A new batch needs a new name. After the game go any flags of `tallgrass play`.
      - {op: replace, path: /metadata/name, value: gold-1}
      - {op: add, path: /spec/template/spec/containers/0/args, value: [gold, --budget=5]}
      # A cartridge is 2 MiB and a Secret holds 1, but compressed it fits.
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: cartridge, secret: {secretName: cartridge}}
      - op: add
        path: /spec/template/spec/containers/0/volumeMounts/-
        value: {name: cartridge, mountPath: /cartridge}
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value: {name: TALLGRASS_ROM, value: /cartridge/gold.gbc.gz}
