# Not for use alone: an overlay names the models and the hardware.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tallgrass
resources:
  - namespace.yaml
  - scorer.yaml
  - services.yaml
  - scaling.yaml
  - network.yaml
  - ../monitoring
