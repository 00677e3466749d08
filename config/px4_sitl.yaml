# Four PX4 SITL quadcopters take off, train while they hover, and land. See docs/px4-and-hardware.md.
# Name your PX4 checkout with --set vehicles.px4_build=PATH, or in AERIAL_FL_PX4_BUILD.
rounds: 10
vehicles:
  source: px4
fleet:
  # SITL's battery is a timer, so the charge comes from the energy model.
  charge_source: model
  # Low stations keep the climb and the landing short. Those beyond the fourth are drawn from the area.
  area_m: 200
  altitude_m: 15
  drones:
    - position_m: [60, 20, 15]
    - position_m: [-30, 70, 18]
    - position_m: [-70, -30, 15]
    - position_m: [30, -80, 12]
eavesdroppers:
  positions_m: [[120, 70, 0], [-130, -90, 0]]
placement:  # used with --set placement.radius_m=40
  min_altitude_m: 10
  max_altitude_m: 40
data:
  name: mnist_sample
  samples_per_drone: 600
