# The workload of docs/performance.md: plain federated averaging of a small CNN over a perfect channel.
rounds: 10
fleet:
  count: 30
task:
  model: cnn
data:
  name: mnist
  split: iid
  samples_per_drone: 400
training:
  epochs: 2
  batch_size: 20
  learning_rate: 0.05
  momentum: 0.5
channel:
  model: ideal
power:
  policy: fixed
admission:
  policy: aggressive
aggregation:
  rule: fedavg
timing:
  evaluate_every: 0
