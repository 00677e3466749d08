# Eight drones train a CNN on MNIST while two eavesdroppers listen. Every mechanism acts.
seed: 0
rounds: 20

fleet:
  battery_j: 270000 # 75 Wh, a 4S 5,000 mAh pack
  hover_power_w: 180
  cycles_per_sample: 3e6
  max_power_w: 0.1
  drones:
    - {id: alpha, position_m: [40, 30, 60]}
    - {id: bravo, position_m: [-50, 45, 70]}
    - {id: charlie, position_m: [-35, -60, 65]}
    - {id: delta, position_m: [75, -55, 80]}
    - {id: echo, position_m: [150, 110, 70]} # far out, so fading costs it uploads
    - {id: foxtrot, position_m: [-90, -10, 60], trust: 0.7} # risky, and its weights drift
    - {id: golf, position_m: [10, 85, 55], trust: 0.2} # hostile
    - {id: hotel, position_m: [5, -40, 50], battery_j: 58000} # close to its 20% reserve

eavesdroppers:
  positions_m: [[140, 100, 0], [-110, -30, 0]]

data:
  name: mnist_sample
  split: dirichlet
  samples_per_drone: 600

channel:
  model: nakagami

faults:
  kind: drift
