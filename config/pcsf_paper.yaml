# Yao and Ansari, "Secure Federated Learning by Power Control for Internet of Drones" (IEEE TCCN, 2021).
# Encryption is OFF here, as in the paper, so eavesdroppers read updates. Use it on simulated links only.
rounds: 10

fleet:
  count: 16
  area_m: 1000
  altitude_m: 100
  battery_j: 1  # about 0.1 s of hovering; give it a real one before setting placement.radius_m
  reserve_share: 0
  mass_kg: 0.5
  propeller_radius_m: 0.2
  propeller_count: 4
  air_density_kg_m3: 1.225
  max_power_w: 3
  bandwidth_hz: 2.0e+6
  cpu_hz: 2.0e+9
  cycles_per_sample: 40  # 30 to 50
  cycles_spread: 0.25
  switched_capacitance: 1.0e-28

eavesdroppers:
  count: 3

channel:
  model: mean_path_loss
  threshold: null

power:
  policy: pcsf
  deadline_s: 0.2
  planned:  # the paper's figures, whatever the model and `rounds` are
    upload_bits: 5000
    rounds: 137
    local_iterations: 10

data:
  name: mnist_sample
  samples_per_drone: 400  # 300 to 500
  samples_spread: 0.25

training:
  solver: corrected

admission:
  policy: aggressive

aggregation:
  rule: fedavg

security:
  encrypt: false
