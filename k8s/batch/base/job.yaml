apiVersion: batch/v1
kind: Job
metadata:
  # Also the batch's id in the ledger, and its folder in /results.
  name: games
spec:
  completionMode: Indexed
  completions: 20
  parallelism: 20
  backoffLimitPerIndex: 3
  # So that two pods never want one run folder.
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      # An eviction is not the game's failure.
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
      # Bad input, such as a wrong key or cartridge, which another try would meet again.
      - action: FailIndex
        onExitCodes: {containerName: game, operator: In, values: [2]}
  template:
    metadata:
      labels: {app.kubernetes.io/name: game, tallgrass/client: "true"}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      # A game ends its decision, and then writes its summary.
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: game
          image: tallgrass-client
          command:
            - sh
            - -c
            - |
              out="/results/$BATCH/seed-$JOB_COMPLETION_INDEX"
              if ls "$out"/*/run.json "$out"/.plan-*/plan.json 2>/dev/null | grep -q .; then
                exec tallgrass resume "$out" --scorer "$TALLGRASS_SCORER" --wait 1800
              fi
              exec tallgrass play "$@" --seed "$JOB_COMPLETION_INDEX" --batch "$BATCH" --out "$out" \
                --wait 1800
            - game
          env:
            - {name: TALLGRASS_SCORER, value: "grpc://scorer:7070"}
            - {name: TALLGRASS_TRUSTED_NETWORK, value: "1"}
            - name: TALLGRASS_API_KEY
              valueFrom:
                secretKeyRef: {name: games, key: key}
            - name: BATCH
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/job-name']"}
          resources:
            requests: {cpu: 250m, memory: 512Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: results, mountPath: /results}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: results, persistentVolumeClaim: {claimName: results}}
        - {name: tmp, emptyDir: {}}
