# Runs one command on a volume. Its log is the result.
apiVersion: batch/v1
kind: Job
metadata:
  name: read
spec:
  backoffLimit: 0
  ttlSecondsAfterFinished: 300
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: read
          image: tallgrass-client
          command: [tallgrass]
          resources:
            requests: {cpu: 250m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: volume, mountPath: /volume, readOnly: true}
      volumes:
        - {name: volume, persistentVolumeClaim: {claimName: results}}
