# Trades the best node for a quicker choice on 1,000 to 5,000 nodes. See docs/tasks/large-cluster.md.
apiVersion: plimsoll.dev/v1alpha1
kind: SchedulerProfile
metadata:
  name: large-cluster
spec:
  percentageOfNodesToScore: 10 # on 2,000 nodes: 200, where the default scheduler scores 680
