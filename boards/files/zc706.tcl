set_property board_part [get_board_parts -latest_file_version xilinx.com:zc706:*] [current_project]
create_bd_design system
create_bd_cell -type ip -vlnv xilinx.com:ip:processing_system7 ps
apply_bd_automation -rule xilinx.com:bd_rule:processing_system7 \
    -config {make_external "FIXED_IO, DDR" apply_board_preset 1 Master Disable Slave Disable} [get_bd_cells ps]
set_property -dict {
    CONFIG.PCW_USE_M_AXI_GP0 1 CONFIG.PCW_USE_S_AXI_HP0 1 CONFIG.PCW_USE_S_AXI_HP1 1 CONFIG.PCW_USE_S_AXI_HP2 1
    CONFIG.PCW_USE_FABRIC_INTERRUPT 1 CONFIG.PCW_IRQ_F2P_INTR 1 CONFIG.PCW_FPGA0_PERIPHERAL_FREQMHZ @CLOCK_MHZ@
} [get_bd_cells ps]

# The AXI DMA, for programs that move rows themselves.
create_bd_cell -type ip -vlnv xilinx.com:ip:axi_dma dma
set_property -dict {CONFIG.c_include_sg 0 CONFIG.c_sg_length_width 23} [get_bd_cells dma]
create_bd_cell -type ip -vlnv xilinx.com:ip:xlconcat interrupts
connect_bd_net [get_bd_pins dma/mm2s_introut] [get_bd_pins interrupts/In0]
connect_bd_net [get_bd_pins dma/s2mm_introut] [get_bd_pins interrupts/In1]
connect_bd_net [get_bd_pins interrupts/dout] [get_bd_pins ps/IRQ_F2P]

set clock ps/FCLK_CLK0
set reset ps/FCLK_RESET0_N
set clocked {
    ps/M_AXI_GP0_ACLK ps/S_AXI_HP0_ACLK ps/S_AXI_HP1_ACLK ps/S_AXI_HP2_ACLK
    dma/s_axi_lite_aclk dma/m_axi_mm2s_aclk dma/m_axi_s2mm_aclk
}
set cleared {dma/axi_resetn}
set streams {dma/M_AXIS_MM2S weir/s_axis weir/m_axis dma/S_AXIS_S2MM}
set interconnects {
    registers {ps/M_AXI_GP0}                  {weir/s_axil dma/S_AXI_LITE}
    buffers   {dma/M_AXI_MM2S dma/M_AXI_S2MM} {ps/S_AXI_HP0}
    rings     {weir/m_ring}                   {ps/S_AXI_HP1}
    state     {weir/m_axi}                    {ps/S_AXI_HP2}
}
set addresses {
    ps/Data       weir/s_axil/reg0            0x43C00000 0x1000
    ps/Data       dma/S_AXI_LITE/Reg          0x40400000 0x10000
    dma/Data_MM2S ps/S_AXI_HP0/HP0_DDR_LOWOCM 0x0        0x40000000
    dma/Data_S2MM ps/S_AXI_HP0/HP0_DDR_LOWOCM 0x0        0x40000000
    weir/m_ring   ps/S_AXI_HP1/HP1_DDR_LOWOCM 0x@REGION@ 0x@RINGS_BYTES@
    weir/m_axi    ps/S_AXI_HP2/HP2_DDR_LOWOCM 0x@REGION@ 0x@REGION_BYTES@
}
