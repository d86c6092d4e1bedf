apiVersion: v1
kind: Service
metadata:
  name: scorer
spec:
  selector: {app.kubernetes.io/name: scorer}
  # A client comes back to the same replica, which has its runs' prefixes and request ids.
  sessionAffinity: ClientIP
  sessionAffinityConfig:
    clientIP: {timeoutSeconds: 86400}
  ports:
    - {name: grpc, port: 7070, targetPort: grpc}
    - {name: http, port: 7071, targetPort: http}
---
# Each replica by name, as in scorer-0.scorer-pods, for `tallgrass cost`.
apiVersion: v1
kind: Service
metadata:
  name: scorer-pods
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: scorer}
  ports:
    - {name: grpc, port: 7070, targetPort: grpc}
    - {name: http, port: 7071, targetPort: http}
