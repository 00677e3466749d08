# What an unencrypted update gives away. Four drones each take one step on eight digits, and an eavesdropper
# reconstructs the digits: see leaks/ in the run folder. Encryption is OFF, so use it on simulated links only.
rounds: 2

fleet:
  drones:
    - {id: alpha, position_m: [150, 110, 60]}
    - {id: bravo, position_m: [120, 130, 70]}
    - {id: charlie, position_m: [170, 80, 65]}
    - {id: delta, position_m: [20, -30, 60]} # nearer to the fog than to the eavesdropper, so it is safe

eavesdroppers:
  positions_m: [[140, 100, 0]]

task:
  model: mlp

data:
  name: mnist_sample
  samples_per_drone: 8

training:
  epochs: 1
  batch_size: 8

attack:
  invert_rounds: 2

security:
  encrypt: false
