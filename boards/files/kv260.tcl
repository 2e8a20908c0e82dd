set_property board_part [get_board_parts -latest_file_version xilinx.com:kv260_som:*] [current_project]
set_property STEPS.WRITE_BITSTREAM.ARGS.BIN_FILE true [get_runs impl_1]
create_bd_design system
create_bd_cell -type ip -vlnv xilinx.com:ip:zynq_ultra_ps_e ps
apply_bd_automation -rule xilinx.com:bd_rule:zynq_ultra_ps_e -config {apply_board_preset 1} [get_bd_cells ps]
set_property -dict {
    CONFIG.PSU__USE__M_AXI_GP0 1 CONFIG.PSU__USE__M_AXI_GP1 0 CONFIG.PSU__USE__M_AXI_GP2 0
    CONFIG.PSU__MAXIGP0__DATA_WIDTH 128 CONFIG.PSU__HIGH_ADDRESS__ENABLE 1
    CONFIG.PSU__USE__S_AXI_GP2 1 CONFIG.PSU__SAXIGP2__DATA_WIDTH 128
    CONFIG.PSU__USE__S_AXI_GP3 1 CONFIG.PSU__SAXIGP3__DATA_WIDTH 128
    CONFIG.PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ @CLOCK_MHZ@
} [get_bd_cells ps]

set clock ps/pl_clk0
set reset ps/pl_resetn0
set clocked {ps/maxihpm0_fpd_aclk ps/saxihp0_fpd_aclk ps/saxihp1_fpd_aclk}
set cleared {}
set streams {}
set interconnects {
    registers {ps/M_AXI_HPM0_FPD} {weir/s_axil}
    rings     {weir/m_ring}       {ps/S_AXI_HP0_FPD}
    state     {weir/m_axi}        {ps/S_AXI_HP1_FPD}
}
set addresses {
    ps/Data     weir/s_axil/reg0        0xA0000000 0x1000
    weir/m_ring ps/SAXIGP2/HP0_DDR_HIGH 0x@REGION@ 0x@RINGS_BYTES@
    weir/m_axi  ps/SAXIGP3/HP1_DDR_HIGH 0x@REGION@ 0x@REGION_BYTES@
}
