//! Runs actions on worker nodes.
