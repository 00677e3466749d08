# aerial-fl simulate examples/custom_task/scenario.yaml
rounds: 100
task:
  function: wind.py:make_task
fleet:
  drones:
    - position_m: [-110, -110, 60]
    - position_m: [-110, 110, 60]
    - position_m: [110, -110, 60]
    - position_m: [110, 110, 60]
