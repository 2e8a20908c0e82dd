create_bd_cell -type module -reference weir_soc weir
create_bd_cell -type ip -vlnv xilinx.com:ip:proc_sys_reset resets
foreach {name managers subordinates} $interconnects {
    create_bd_cell -type ip -vlnv xilinx.com:ip:smartconnect $name
    set_property -dict [list CONFIG.NUM_SI [llength $managers] CONFIG.NUM_MI [llength $subordinates]] [get_bd_cells $name]
    foreach {side ports} [list S $managers M $subordinates] {
        for {set index 0} {$index < [llength $ports]} {incr index} {
            lappend streams [lindex $ports $index] $name/${side}0${index}_AXI
        }
    }
    lappend clocked $name/aclk
    lappend cleared $name/aresetn
}
foreach {one other} $streams {
    connect_bd_intf_net [get_bd_intf_pins $one] [get_bd_intf_pins $other]
}
foreach pin [concat $clocked weir/aclk resets/slowest_sync_clk] {
    connect_bd_net [get_bd_pins $clock] [get_bd_pins $pin]
}
connect_bd_net [get_bd_pins $reset] [get_bd_pins resets/ext_reset_in]
foreach pin [concat $cleared weir/aresetn] {
    connect_bd_net [get_bd_pins resets/peripheral_aresetn] [get_bd_pins $pin]
}
# Only the reserved memory is mapped for the engine, so any other address is an error and cannot harm Linux.
foreach {space segment offset range} $addresses {
    assign_bd_address -offset $offset -range $range -target_address_space [get_bd_addr_spaces $space] [get_bd_addr_segs $segment]
}
validate_bd_design
save_bd_design

add_files [make_wrapper -top -files [get_files system.bd]]
set_property top system_wrapper [current_fileset]
