apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: scorer
spec:
  template:
    spec:
      serviceAccountName: scorer
      containers:
        - name: gateway
          env:
            - {name: TALLGRASS_ON_STOP, value: python3 /on-stop/scale_to_zero.py /account}
          volumeMounts:
            - {name: on-stop, mountPath: /on-stop, readOnly: true}
            # For the gateway alone, and not for the containers that fetch and run models.
            - {name: account, mountPath: /account, readOnly: true}
      volumes:
        - {name: on-stop, configMap: {name: on-stop}}
        - name: account
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap: {name: kube-root-ca.crt}
              - downwardAPI:
                  items: [{path: namespace, fieldRef: {fieldPath: metadata.namespace}}]
