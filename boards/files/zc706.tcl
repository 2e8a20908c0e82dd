add_files [list [file join $here weir_dma.v]]
set_property board_part [get_board_parts -latest_file_version xilinx.com:zc706:*] [current_project]
create_bd_design system

create_bd_cell -type ip -vlnv xilinx.com:ip:processing_system7 ps
apply_bd_automation -rule xilinx.com:bd_rule:processing_system7 \
    -config {make_external "FIXED_IO, DDR" apply_board_preset 1 Master Disable Slave Disable} [get_bd_cells ps]
set_property -dict {
    CONFIG.PCW_USE_M_AXI_GP0 1 CONFIG.PCW_USE_S_AXI_HP0 1 CONFIG.PCW_FPGA0_PERIPHERAL_FREQMHZ @CLOCK_MHZ@
} [get_bd_cells ps]
create_bd_cell -type ip -vlnv xilinx.com:ip:axi_dma dma
set_property -dict {CONFIG.c_include_sg 0 CONFIG.c_sg_length_width 23} [get_bd_cells dma]
create_bd_cell -type ip -vlnv xilinx.com:ip:proc_sys_reset resets
create_bd_cell -type ip -vlnv xilinx.com:ip:smartconnect registers
set_property -dict {CONFIG.NUM_SI 1 CONFIG.NUM_MI 2} [get_bd_cells registers]
create_bd_cell -type ip -vlnv xilinx.com:ip:smartconnect memory
set_property -dict {CONFIG.NUM_SI 2 CONFIG.NUM_MI 1} [get_bd_cells memory]
create_bd_cell -type module -reference weir_dma weir

foreach {from to} {
    ps/M_AXI_GP0      registers/S00_AXI
    registers/M00_AXI weir/s_axil
    registers/M01_AXI dma/S_AXI_LITE
    dma/M_AXIS_MM2S   weir/s_axis
    weir/m_axis       dma/S_AXIS_S2MM
    dma/M_AXI_MM2S    memory/S00_AXI
    dma/M_AXI_S2MM    memory/S01_AXI
    memory/M00_AXI    ps/S_AXI_HP0
} {
    connect_bd_intf_net [get_bd_intf_pins $from] [get_bd_intf_pins $to]
}
foreach pin {
    ps/M_AXI_GP0_ACLK ps/S_AXI_HP0_ACLK resets/slowest_sync_clk registers/aclk memory/aclk weir/aclk
    dma/s_axi_lite_aclk dma/m_axi_mm2s_aclk dma/m_axi_s2mm_aclk
} {
    connect_bd_net [get_bd_pins ps/FCLK_CLK0] [get_bd_pins $pin]
}
connect_bd_net [get_bd_pins ps/FCLK_RESET0_N] [get_bd_pins resets/ext_reset_in]
foreach pin {registers/aresetn memory/aresetn dma/axi_resetn weir/aresetn} {
    connect_bd_net [get_bd_pins resets/peripheral_aresetn] [get_bd_pins $pin]
}
assign_bd_address -offset 0x43C00000 -range 4K [get_bd_addr_segs weir/s_axil/reg0]
assign_bd_address -offset 0x40400000 -range 64K [get_bd_addr_segs dma/S_AXI_LITE/Reg]
assign_bd_address
validate_bd_design
save_bd_design

add_files [make_wrapper -top -files [get_files system.bd]]
set_property top system_wrapper [current_fileset]
