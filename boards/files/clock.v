// The engine's clock of @CLOCK_MHZ@ MHz from a board's, and a reset that is synchronous to it.
`timescale 1ns / 1ps

module weir_clock #(parameter real BOARD_MHZ = 100.0) (
    input wire board_clock,
    input wire reset,
    output wire aclk,
    output wire aresetn
);
    localparam real VCO_MHZ = @VCO_MHZ@;

    wire feedback, divided, locked;
    MMCME2_BASE #(
        .CLKIN1_PERIOD(1000.0 / BOARD_MHZ),
        .CLKFBOUT_MULT_F(VCO_MHZ / BOARD_MHZ),
        .CLKOUT0_DIVIDE_F(@DIVISOR@)
    ) mmcm (
        .CLKIN1(board_clock), .CLKFBIN(feedback), .CLKFBOUT(feedback), .CLKOUT0(divided),
        .LOCKED(locked), .RST(reset), .PWRDWN(1'b0)
    );
    BUFG buffer (.I(divided), .O(aclk));

    // The clock may stop while the lock is lost, so that is caught without one.
    (* ASYNC_REG = "TRUE" *) reg [1:0] caught = 2'b00;
    always @(posedge aclk or negedge locked)
        if (!locked) caught <= 2'b00;
        else caught <= {caught[0], 1'b1};

    (* ASYNC_REG = "TRUE" *) reg [1:0] settled = 2'b00;
    always @(posedge aclk) settled <= {settled[0], caught[1]};
    assign aresetn = settled[1];
endmodule
