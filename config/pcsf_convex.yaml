# The power control paper's learning algorithm on a task that meets its assumptions: regularised logistic
# regression. Drones stop on the local accuracy, and the run ends on the global one, well before `rounds`.
rounds: 500
fleet:
  count: 8
task:
  model: logistic
data:
  name: mnist_sample
  split: dirichlet
  samples_per_drone: 100
training:
  solver: corrected
corrected:
  regularisation: 0.02
  local_accuracy: 0.1
  global_accuracy: 0.0005
channel:
  model: mean_path_loss
  threshold: null # the bounds assume that every upload arrives
power:
  policy: pcsf
admission:
  policy: aggressive
aggregation:
  rule: fedavg
