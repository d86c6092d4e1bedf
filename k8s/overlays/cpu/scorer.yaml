# pull
- {op: add, path: /spec/template/spec/initContainers/0/args/-, value: sprout}
# triton. For a model other than sprout, torch would otherwise start a thread for each of the node's cores.
- op: add
  path: /spec/template/spec/initContainers/1/env
  value:
    - name: OMP_NUM_THREADS
      valueFrom:
        resourceFieldRef: {resource: requests.cpu}
- op: add
  path: /spec/template/spec/initContainers/1/resources
  value:
    requests: {cpu: "2", memory: 3Gi}
    limits: {memory: 4Gi}
# gateway
- {op: add, path: /spec/template/spec/containers/0/args/-, value: --model=sprout}
# weights
- {op: replace, path: /spec/volumeClaimTemplates/0/spec/resources/requests/storage, value: 5Gi}
