# Ads, ElSawy, Abbas and Hassanein, "Trustworthy Aggregation for Aerial Federated Learning in
# Heterogeneous Client Environments": a UAV aggregates for 30 clients on the ground.
# docs/paper-trust.md says which figures are the paper's and which are our choice.
rounds: 150

fog:
  position_m: [0, 0, 45]

fleet:
  count: 30
  area_shape: disc
  area_m: 159.6  # the mean cell of 50 UAVs a square kilometre
  altitude_m: 0
  hover_power_w: 0
  max_power_w: 0.01
  trust_beta: [8, 2]

data:
  name: mnist
  split: shards
  shards_per_drone: 2
  samples_per_drone: 192
  validation_samples: 512

task:
  model: small_cnn

training:
  epochs: 2
  batch_size: 16
  learning_rate: 0.01
  momentum: 0.5

channel:
  model: nakagami
  threshold: {start_db: 10, end_db: 1, step_db: 0.25}

power:
  policy: fixed
  rate: threshold

admission:
  policy: informed

aggregation:
  rule: inverse_probability

faults:
  kind: drift  # on the risky clients

timing:
  evaluate_every: 5

security:
  encrypt: false  # the paper has neither encryption nor eavesdroppers
