set_property top weir_top [current_fileset]
