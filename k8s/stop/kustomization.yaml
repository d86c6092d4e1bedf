# A scorer that is idle, or has reached its cap, scales itself to zero. Add it to the overlay.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [access.yaml]
configMapGenerator:
  # Put in your limits. Either can be left out.
  - name: limits
    literals:
      - TALLGRASS_STOP_WHEN_IDLE=30m
      - TALLGRASS_MAX_SPEND=100
  - name: on-stop
    files: [scale_to_zero.py]
patches:
  - {target: {kind: StatefulSet, name: scorer}, path: scorer.yaml}
  - target: {kind: StatefulSet, name: scorer}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/envFrom/-, value: {configMapRef: {name: limits}}}
  # An idle replica would stop its busy neighbours, and each would have a cap of its own.
  # An autoscaler leaves a StatefulSet at zero alone.
  - target: {kind: HorizontalPodAutoscaler, name: scorer}
    patch: |
      - {op: replace, path: /spec/maxReplicas, value: 1}
