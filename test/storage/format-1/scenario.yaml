seed: 0
rounds: 4
origin:
  latitude_deg: 47.397742
  longitude_deg: 8.545594
  altitude_m: 488.0
  geoid_height_m: 0.0
fleet:
  count: 3
  drones:
  - id: alpha
    position_m:
    - 40.0
    - 30.0
    - 60.0
    data_path: null
    vehicle:
      connection: null
      system_id: null
      log: null
      position_topic: null
      position_type: NavSatFix
      local_origin_m: null
      battery_topic: null
    trust: null
    battery_j: null
    battery_capacity_j: null
    charge_source: null
    hover_power_w: null
    mass_kg: null
    max_power_w: null
    bandwidth_hz: null
    cpu_hz: null
    cycles_per_sample: null
  - id: bravo
    position_m:
    - -50.0
    - 45.0
    - 70.0
    data_path: null
    vehicle:
      connection: null
      system_id: null
      log: null
      position_topic: null
      position_type: NavSatFix
      local_origin_m: null
      battery_topic: null
    trust: null
    battery_j: null
    battery_capacity_j: null
    charge_source: null
    hover_power_w: null
    mass_kg: null
    max_power_w: null
    bandwidth_hz: null
    cpu_hz: null
    cycles_per_sample: null
  - id: charlie
    position_m:
    - -35.0
    - -60.0
    - 65.0
    data_path: null
    vehicle:
      connection: null
      system_id: null
      log: null
      position_topic: null
      position_type: NavSatFix
      local_origin_m: null
      battery_topic: null
    trust: null
    battery_j: null
    battery_capacity_j: null
    charge_source: null
    hover_power_w: null
    mass_kg: null
    max_power_w: null
    bandwidth_hz: null
    cpu_hz: null
    cycles_per_sample: null
  - id: delta
    position_m:
    - 75.0
    - -55.0
    - 80.0
    data_path: null
    vehicle:
      connection: null
      system_id: null
      log: null
      position_topic: null
      position_type: NavSatFix
      local_origin_m: null
      battery_topic: null
    trust: null
    battery_j: null
    battery_capacity_j: null
    charge_source: null
    hover_power_w: null
    mass_kg: null
    max_power_w: null
    bandwidth_hz: null
    cpu_hz: null
    cycles_per_sample: null
  - id: echo
    position_m:
    - 150.0
    - 110.0
    - 70.0
    data_path: null
    vehicle:
      connection: null
      system_id: null
      log: null
      position_topic: null
      position_type: NavSatFix
      local_origin_m: null
      battery_topic: null
    trust: null
    battery_j: null
    battery_capacity_j: null
    charge_source: null
    hover_power_w: null
    mass_kg: null
    max_power_w: null
    bandwidth_hz: null
    cpu_hz: null
    cycles_per_sample: null
  - id: foxtrot
    position_m:
    - -90.0
    - -10.0
    - 60.0
    data_path: null
    vehicle:
      connection: null
      system_id: null
      log: null
      position_topic: null
      position_type: NavSatFix
      local_origin_m: null
      battery_topic: null
    trust: 0.7
    battery_j: null
    battery_capacity_j: null
    charge_source: null
    hover_power_w: null
    mass_kg: null
    max_power_w: null
    bandwidth_hz: null
    cpu_hz: null
    cycles_per_sample: null
  - id: golf
    position_m:
    - 10.0
    - 85.0
    - 55.0
    data_path: null
    vehicle:
      connection: null
      system_id: null
      log: null
      position_topic: null
      position_type: NavSatFix
      local_origin_m: null
      battery_topic: null
    trust: 0.2
    battery_j: null
    battery_capacity_j: null
    charge_source: null
    hover_power_w: null
    mass_kg: null
    max_power_w: null
    bandwidth_hz: null
    cpu_hz: null
    cycles_per_sample: null
  - id: hotel
    position_m:
    - 5.0
    - -40.0
    - 50.0
    data_path: null
    vehicle:
      connection: null
      system_id: null
      log: null
      position_topic: null
      position_type: NavSatFix
      local_origin_m: null
      battery_topic: null
    trust: null
    battery_j: 58000.0
    battery_capacity_j: null
    charge_source: null
    hover_power_w: null
    mass_kg: null
    max_power_w: null
    bandwidth_hz: null
    cpu_hz: null
    cycles_per_sample: null
  area_m: 400.0
  area_shape: square
  altitude_m: 60.0
  trust: 1.0
  trust_beta: null
  battery_j: 270000.0
  battery_capacity_j: null
  reserve_share: 0.2
  charge_source: null
  hover_power_w: 180.0
  air_density_kg_m3: null
  mass_kg: 1.5
  propeller_radius_m: 0.12
  propeller_count: 4
  drag_area_m2: 0.05
  speed_m_s: 10.0
  max_power_w: 0.1
  bandwidth_hz: 2000000.0
  cpu_hz: 2000000000.0
  cycles_per_sample: 3000000.0
  cycles_spread: 0.0
  switched_capacitance: 1.0e-28
fog:
  position_m:
  - 0.0
  - 0.0
  - 0.0
  vehicle: null
  eavesdroppers_topic: null
  sinr_topic: null
eavesdroppers:
  count: null
  positions_m:
  - - 140.0
    - 100.0
    - 0.0
  - - -110.0
    - -30.0
    - 0.0
  velocities_m_s: []
  uncertainty_m: 0.0
  collude: false
vehicles:
  source: model
  orbit_radius_m: 0.0
  px4_build: null
  px4_first_instance: 0
  connection: null
  logs: []
  stale_after_s: 3.0
  wait_s: 30.0
  allow_commands: false
placement:
  radius_m: 0.0
  min_altitude_m: 40.0
  max_altitude_m: 120.0
  min_separation_m: 10.0
  geofence_m: []
  worst_case: false
task:
  model: small_cnn
  function: null
data:
  name: mnist_sample
  path: null
  split: dirichlet
  dirichlet_alpha: 0.5
  shards_per_drone: 2
  samples_per_drone: 40
  samples_spread: 0.0
  validation_samples: 64
  validation_path: null
  test_path: null
  classes: []
  image_size_px:
  - 32
  - 32
  image_colour: rgb
training:
  solver: sgd
  epochs: 1
  batch_size: 20
  learning_rate: 0.05
  momentum: 0.5
  proximal: 0.01
  engine: reference
  device: auto
  precision: float32
  cores: null
corrected:
  local_accuracy: 0.1
  global_accuracy: 0.0005
  regularisation: null
  eta: null
  delta: null
  max_iterations: null
  alpha: null
  beta: null
channel:
  model: nakagami
  threshold:
    start_db: 10.0
    end_db: 1.0
    step_db: 0.25
  path_loss:
    carrier_hz: 2000000000.0
    los_a: 9.6
    los_b: 0.28
    excess_los_db: 1.0
    excess_nlos_db: 20.0
    noise_dbm_per_hz: -174.0
  nakagami:
    los_a: 9.61
    los_b: 0.16
    exponent_los: 2.5
    exponent_nlos: 4.0
    shape_los: 3
    shape_nlos: 1
    loss_at_1m_db: 0.0
    noise_w: 1.0e-13
    interferers_per_km2: 50.0
    interferer_power_w: 0.01
    fog_beamwidth_deg: 40.0
    fog_main_gain: 3.162
    fog_side_gain: 1.0
    drone_beamwidth_deg: 40.0
    drone_main_gain: 3.162
    drone_side_gain: 1.0
    success_form: exact
power:
  policy: pcsf
  deadline_s: null
  rate: capacity
  share_bandwidth: false
  planned: null
admission:
  policy: adaptive
  authenticated_from: 0.9
  hostile_up_to: 0.3
  window: 10
aggregation:
  rule: resilient
  divide_by: asked
  hostile_share: 0.2
faults:
  kind: drift
  share: 0.4
  drones: []
  start_round: 1
  strength: null
  claimed_samples_factor: 1.0
attack:
  infer_labels: true
  invert_rounds: 0
  max_images: 16
  inversion_steps: 600
  save_private_data: false
timing:
  interval_s: 0.0
  start_timeout_s: 180.0
  round_timeout_s: 600.0
  silence_s: 45.0
  quorum: 1
  evaluate_every: 0
link:
  compression: none
  top_k_share: 0.05
  packet_bytes: 1200
  window_packets: 64
security:
  encrypt: true
  keys: null
