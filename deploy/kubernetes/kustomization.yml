# docs/install.md says how to make the namespace and the two secrets, `berth` and `berth-node`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: berth
resources:
  - redis.yml
  - server.yml
  - agent.yml
images:
  - name: berth
    newName: berth # where you pushed the image
    newTag: 0.1.0
