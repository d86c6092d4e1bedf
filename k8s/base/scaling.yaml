apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: scorer
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: StatefulSet, name: scorer}
  minReplicas: 1
  maxReplicas: 4
  # GPU use would read 100% long before the GPU is full. This is half of --queue-tokens.
  metrics:
    - type: Pods
      pods:
        metric: {name: tallgrass_queue_tokens}
        target: {type: AverageValue, averageValue: "32768"}
  # A replica takes minutes to load, and is paid for meanwhile.
  behavior:
    scaleUp:
      stabilizationWindowSeconds: 120
      policies: [{type: Pods, value: 1, periodSeconds: 600}]
    scaleDown:
      stabilizationWindowSeconds: 900
      policies: [{type: Pods, value: 1, periodSeconds: 600}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: scorer
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: scorer}
