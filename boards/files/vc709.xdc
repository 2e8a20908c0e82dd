# The VC709.
set_property -dict {PACKAGE_PIN H19 IOSTANDARD DIFF_SSTL15} [get_ports clock_p]
set_property -dict {PACKAGE_PIN G18 IOSTANDARD DIFF_SSTL15} [get_ports clock_n]
set_property -dict {PACKAGE_PIN AV40 IOSTANDARD LVCMOS18} [get_ports reset]
set_property -dict {PACKAGE_PIN AU33 IOSTANDARD LVCMOS18} [get_ports uart_rx]
set_property -dict {PACKAGE_PIN AU36 IOSTANDARD LVCMOS18} [get_ports uart_tx]
create_clock -name board -period 5.0 [get_ports clock_p]

# These have no timing against the clock.
set_false_path -from [get_ports {reset uart_rx}]
set_false_path -to [get_ports uart_tx]

set_property CFGBVS GND [current_design]
set_property CONFIG_VOLTAGE 1.8 [current_design]
