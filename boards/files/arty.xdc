# The Arty A7-100T.
set_property -dict {PACKAGE_PIN E3 IOSTANDARD LVCMOS33} [get_ports clock]
set_property -dict {PACKAGE_PIN C2 IOSTANDARD LVCMOS33} [get_ports reset_n]
set_property -dict {PACKAGE_PIN A9 IOSTANDARD LVCMOS33} [get_ports uart_rx]
set_property -dict {PACKAGE_PIN D10 IOSTANDARD LVCMOS33} [get_ports uart_tx]
set_property -dict {PACKAGE_PIN G18 IOSTANDARD LVCMOS33} [get_ports eth_ref_clk]
set_property -dict {PACKAGE_PIN C16 IOSTANDARD LVCMOS33} [get_ports eth_rst_n]
set_property -dict {PACKAGE_PIN F15 IOSTANDARD LVCMOS33} [get_ports eth_rx_clk]
set_property -dict {PACKAGE_PIN G16 IOSTANDARD LVCMOS33} [get_ports eth_rx_dv]
set_property -dict {PACKAGE_PIN C17 IOSTANDARD LVCMOS33} [get_ports eth_rx_er]
set_property -dict {PACKAGE_PIN D18 IOSTANDARD LVCMOS33} [get_ports {eth_rxd[0]}]
set_property -dict {PACKAGE_PIN E17 IOSTANDARD LVCMOS33} [get_ports {eth_rxd[1]}]
set_property -dict {PACKAGE_PIN E18 IOSTANDARD LVCMOS33} [get_ports {eth_rxd[2]}]
set_property -dict {PACKAGE_PIN G17 IOSTANDARD LVCMOS33} [get_ports {eth_rxd[3]}]
set_property -dict {PACKAGE_PIN H16 IOSTANDARD LVCMOS33} [get_ports eth_tx_clk]
set_property -dict {PACKAGE_PIN H15 IOSTANDARD LVCMOS33} [get_ports eth_tx_en]
set_property -dict {PACKAGE_PIN H14 IOSTANDARD LVCMOS33} [get_ports {eth_txd[0]}]
set_property -dict {PACKAGE_PIN J14 IOSTANDARD LVCMOS33} [get_ports {eth_txd[1]}]
set_property -dict {PACKAGE_PIN J13 IOSTANDARD LVCMOS33} [get_ports {eth_txd[2]}]
set_property -dict {PACKAGE_PIN H17 IOSTANDARD LVCMOS33} [get_ports {eth_txd[3]}]
create_clock -name board -period 10.0 [get_ports clock]

# The MII, with the times of IEEE 802.3 clause 22.
create_clock -name rx -period 40.0 [get_ports eth_rx_clk]
create_clock -name tx -period 40.0 [get_ports eth_tx_clk]
set_input_delay -clock rx -max 30.0 [get_ports {eth_rx_dv eth_rx_er eth_rxd[*]}]
set_input_delay -clock rx -min 10.0 [get_ports {eth_rx_dv eth_rx_er eth_rxd[*]}]
set_output_delay -clock tx -max 15.0 [get_ports {eth_tx_en eth_txd[*]}]
set_output_delay -clock tx -min 0.0 [get_ports {eth_tx_en eth_txd[*]}]

# Only the FIFOs of weir_mii cross between clocks. A Gray code's bits must arrive within one period of each other.
set_max_delay -datapath_only -from [get_clocks {rx tx}] -to [get_clocks -include_generated_clocks board] @PERIOD_NS@
set_max_delay -datapath_only -from [get_clocks -include_generated_clocks board] -to [get_clocks {rx tx}] @PERIOD_NS@

# These have no timing against the clock.
set_false_path -from [get_ports {reset_n uart_rx}]
set_false_path -to [get_ports {uart_tx eth_ref_clk eth_rst_n}]

set_property CFGBVS VCCO [current_design]
set_property CONFIG_VOLTAGE 3.3 [current_design]
