# This machine's cores
workers: null  # runs at a time; null: cores / threads
