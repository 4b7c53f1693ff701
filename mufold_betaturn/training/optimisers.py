"""How gradients become steps."""

from __future__ import annotations

import keras
from keras import ops

from mufold_betaturn.networks.layers import Tensor

_MOMENTUM = 0.95
# Jordan et al.'s polynomial. Five rounds of it take each singular value to about one.
_POLYNOMIAL, _ROUNDS = (3.4445, -4.775, 2.0315), 5
# Makes a step as large as AdamW's, so that one learning rate suits both (Liu et al., 2025).
_STEP_SIZE = 0.2


class Muon(keras.optimizers.AdamW):
    """Muon (Jordan et al., 2024) for the `kernels`, and AdamW for all other weights.

    Keras's own Muon leaves kernels of three axes to AdamW.
    """

    def __init__(self, kernels: list[keras.Variable]) -> None:
        super().__init__(beta_2=0.99)
        self._is_kernel = {self._var_key(kernel) for kernel in kernels}.__contains__

    def update_step(self, gradient: Tensor, variable: Tensor, learning_rate: Tensor) -> None:
        if not self._is_kernel(self._var_key(variable)):
            super().update_step(gradient, variable, learning_rate)
            return
        momentum = self._momentums[self._get_variable_index(variable)]
        self.assign(momentum, _MOMENTUM * momentum + gradient)
        ahead = ops.reshape(_MOMENTUM * momentum + gradient, (variable.shape[0], -1))
        step = orthogonalised(ahead) * (learning_rate * _STEP_SIZE * max(ahead.shape) ** 0.5)
        self.assign_sub(variable, ops.reshape(step, variable.shape))


def orthogonalised(matrix: Tensor) -> Tensor:
    """About the nearest matrix whose singular values are all one, by Newton-Schulz iteration.

    It iterates on the small Gram matrix, and so touches the large one only twice.
    """
    if matrix.shape[0] > matrix.shape[1]:
        return ops.transpose(orthogonalised(ops.transpose(matrix)))
    matrix = matrix / (ops.sqrt(ops.sum(matrix * matrix)) + 1e-9)
    identity, (a, b, c) = ops.eye(matrix.shape[0]), _POLYNOMIAL

    def refined(_: Tensor, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        gram, correction = state
        factor = a * identity + b * gram + c * (gram @ gram)
        return factor @ gram @ factor, factor @ correction

    start = (matrix @ ops.transpose(matrix), identity)
    return ops.fori_loop(0, _ROUNDS, refined, start)[1] @ matrix
