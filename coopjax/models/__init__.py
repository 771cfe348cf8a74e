"""The networks, their pretrained backbones and the model file."""
