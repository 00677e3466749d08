# Each drone trains on a folder of its own. Run make_folders.py first, or point the paths at your images.
#
#   aerial-fl simulate examples/image_folders/scenario.yaml
#
# That fine-tunes the last layer of a pretrained ResNet-18. To train all of it, or a built-in model, add one of
#
#   --set task.function=examples/image_folders/resnet18.py:whole
#   --set task.function=null
rounds: 10
task:
  function: resnet18.py:last_layer
training:
  epochs: 1
data:
  validation_path: digits/validation
  test_path: digits/test
  classes: [zero, one, two, three, four, five, six, seven, eight, nine]
  image_size_px: 64
fleet:
  drones:
    - data_path: digits/drone_1
    - data_path: digits/drone_2
    - data_path: digits/drone_3
    - data_path: digits/drone_4
