hetra_add_layer(energy_monitor.cpp power_model.cpp USES hetra_launch)
