"""Trains a LoRA adapter on prompts that the SDK has rendered."""
