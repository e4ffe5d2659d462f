//===- EpilogueRescale.cpp - Rounding on vectors --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Epilogue.h"

#include "QNN/Dialect/QNN/IR/TensorUtils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::qnn;
using namespace mlir::qnn::tuned;

//===----------------------------------------------------------------------===//
// Planning
//===----------------------------------------------------------------------===//

/// The magnitude up to which f32 holds every integer.
static constexpr int64_t kLargestExactInput = 1 << 24;

static FloatRescaleFacts examineMultipliers(RescaleOp op) {
  std::optional<TensorData> data = matchConstant(op.getMultiplier());
  if (!data)
    return {};
  FloatRescaleFacts facts{false, true, false};
  double span =
      std::ldexp(1, static_cast<int>(op.getType().getElementTypeBitWidth()));
  for (int64_t i = 0; i < data->size(); ++i) {
    double multiplier = data->getFloat(i);
    facts.isOrdinary &= std::isfinite(multiplier) && multiplier >= 0;
    facts.mayRoundInput |= multiplier * kLargestExactInput < span;
  }
  return facts;
}

void Epilogue::planRescale(RescaleOp op) {
  RescalePlan &plan = rescales[op];
  if (op.getRounding() == Rounding::Float)
    plan.facts = examineMultipliers(op);
  if (op.getRounding() != Rounding::Twice)
    return;
  TensorData shift = matchConstant(op.getShift()).value_or(TensorData());
  auto derive = [&](function_ref<int64_t(int64_t)> formula) {
    TensorData derived = TensorData::zeros(shift.getType());
    bool isZero = true;
    for (int64_t i = 0; i < shift.size(); ++i) {
      derived.setInt(i, formula(shift.getInt(i)));
      isZero &= derived.getInt(i) == 0;
    }
    return isZero ? std::nullopt
                  : std::optional(Operand(derived, shape.sizes,
                                          getStrides(op.getShiftMutable()[0])));
  };
  auto right = [](int64_t n) { return std::max<int64_t>(n - 31, 0); };
  plan.leftShift =
      derive([](int64_t n) { return std::max<int64_t>(31 - n, 0); });
  plan.rightShift = derive(right);
  plan.remainderMask =
      derive([&](int64_t n) { return (int64_t{1} << right(n)) - 1; });
}

/// The elements of a parameter that is constant, and the same in every row. An
/// absent one is zero.
static std::optional<TensorData> matchPerChannel(Value parameter, int64_t axis,
                                                 Value input) {
  int64_t rank = getTensorType(input).getRank();
  if (!parameter)
    return TensorData::zeros(
        RankedTensorType::get({}, IntegerType::get(input.getContext(), 32)));
  std::optional<TensorData> data = matchConstant(parameter);
  if (data && data->size() > 1 && normalizeAxis(axis, rank) != rank - 1)
    return std::nullopt;
  return data;
}

static Operation *getOnlyUser(Value value) {
  return value.hasOneUse() && value.use_begin()->getOperandNumber() == 0
             ? *value.user_begin()
             : nullptr;
}

SmallVector<int32_t> Epilogue::takeOverBias(ArrayRef<Interval> ranges) {
  SmallVector<int32_t> bias(shape.getChannels().getGreatest());
  SmallVector<Interval> biased(ranges);
  auto absorb = [&](const TensorData &data, int64_t sign) {
    for (int64_t c : llvm::seq<int64_t>(bias.size())) {
      int64_t term = sign * data.getChannelInt(c);
      bias[c] = static_cast<int32_t>(bias[c] + term);
      if (!biased.empty())
        biased[c] = {biased[c].min + term, biased[c].max + term};
    }
  };

  Value value = anchor->getResult(0);
  while (auto op = dyn_cast_if_present<BiasAddOp>(getOnlyUser(value))) {
    std::optional<TensorData> data =
        matchPerChannel(op.getBias(), op.getAxis(), value);
    if (!data)
      return bias;
    absorb(*data, 1);
    absorbed.insert(op);
    value = op;
  }

  auto rescale = dyn_cast_if_present<RescaleOp>(getOnlyUser(value));
  if (!rescale)
    return bias;
  if (std::optional<TensorData> zeroPoint = matchPerChannel(
          rescale.getInputZeroPoint(), rescale.getAxis(), value)) {
    absorb(*zeroPoint, -1);
    rescales[rescale].hasInputOffset = false;
    if (!biased.empty())
      cheapenRescale(rescale, bias, biased);
  }
  return bias;
}

static int64_t shiftAway(int64_t value, int64_t count) {
  if (count == 0)
    return value;
  return (value + (int64_t{1} << (count - 1)) - (value < 0 ? 1 : 0)) >> count;
}

/// One channel of an integer `qnn.rescale` whose shift is 31 or more.
static int64_t roundProduct(Rounding rounding, int64_t product, int64_t shift) {
  switch (rounding) {
  case Rounding::Twice:
    return shiftAway((product + (1 << 30)) >> 31, shift - 31);
  case Rounding::Upward:
    return (product + (int64_t{1} << (shift - 1))) >> shift;
  case Rounding::Away:
    return shiftAway(product, shift);
  case Rounding::Floor:
  case Rounding::Float:
    break;
  }
  return product >> shift;
}

template <typename Form>
using Prover = std::optional<Form> (*)(const RescaleFunction &);

template <typename Form>
static std::optional<Form>
proveIntegerChannel(Prover<Form> prove, Rounding rounding, int64_t multiplier,
                    int64_t shift, Interval inputs, Interval results) {
  if (multiplier == 0)
    shift = 31;
  auto evaluate = [&](int64_t x) {
    return roundProduct(rounding, x * multiplier, shift);
  };
  return prove({evaluate, static_cast<uint32_t>(2 * multiplier),
                static_cast<int32_t>(shift - 31), inputs, results});
}

template <typename Form>
static std::optional<Form> proveFloatChannel(Prover<Form> prove,
                                             float multiplier, Interval inputs,
                                             Interval results) {
  auto evaluate = [&](int64_t x) {
    return static_cast<int64_t>(
        std::nearbyint(static_cast<float>(x) * multiplier));
  };
  int exponent = 0;
  float fraction = std::frexp(multiplier, &exponent);
  if (!(multiplier >= 0 && multiplier < 1))
    return std::nullopt;
  return prove({evaluate, static_cast<uint32_t>(std::ldexp(fraction, 32)),
                -exponent, inputs, results});
}

static bool addZeroPoint(ProvenRescale &form, int64_t zero) {
  if (!llvm::isInt<30>(form.resultOffset + zero))
    return false;
  form.resultOffset += static_cast<int32_t>(zero);
  return true;
}

/// An even or odd addend would settle a tie differently, but the proof leaves
/// none at a step.
static bool addZeroPoint(ProvenFloatRescale &form, int64_t zero) {
  form.addend += static_cast<float>(zero);
  return llvm::isInt<16>(zero) && form.addend > 0;
}

/// The values that the users of a rescale's result can tell apart.
static Interval getObservedRange(RescaleOp op) {
  auto [least, greatest] = getIntegerRange(op.getType().getElementType());
  if (auto clamp = dyn_cast_if_present<ClampOp>(getOnlyUser(op)))
    return {std::max(least, clamp.getMin()),
            std::min(greatest, clamp.getMax())};
  return {least, greatest};
}

/// Gives all `forms` the greatest of their shifts, and returns the factors that
/// make up for it; or does nothing, if a product could overflow.
static SmallVector<int32_t> unifyShifts(MutableArrayRef<ProvenRescale> forms,
                                        ArrayRef<Interval> ranges) {
  auto shifts = llvm::map_range(forms, std::mem_fn(&ProvenRescale::shift));
  int32_t common = *llvm::max_element(shifts);
  if (llvm::all_equal(shifts) || common > 30)
    return {};
  SmallVector<int32_t> factors;
  for (auto [form, range] : llvm::zip_equal(forms, ranges)) {
    int64_t high = (range.max + form.inputOffset) * form.multiplier >> 32;
    if (!llvm::isInt<32>(high *
                         factors.emplace_back(1 << (common - form.shift))))
      return {};
  }
  for (ProvenRescale &form : forms)
    form.shift = common;
  return factors;
}

void Epilogue::cheapenRescale(RescaleOp op, MutableArrayRef<int32_t> bias,
                              ArrayRef<Interval> ranges) {
  auto match = [&](Value parameter) {
    return matchPerChannel(parameter, op.getAxis(), op.getInput());
  };
  std::optional<TensorData> multiplier = match(op.getMultiplier());
  std::optional<TensorData> shift = match(op.getShift());
  std::optional<TensorData> zeroPoint = match(op.getOutputZeroPoint());
  if (!multiplier || !shift || !zeroPoint)
    return;

  bool isFloat = op.getRounding() == Rounding::Float;
  RescalePlan &plan = rescales[op];
  plan.facts.mayRoundInput &= llvm::any_of(ranges, [](Interval range) {
    return std::max(-range.min, range.max) > kLargestExactInput;
  });
  plan.facts.isBounded =
      isFloat && llvm::all_of(llvm::enumerate(ranges), [&](auto entry) {
        int64_t magnitude = std::max(-entry.value().min, entry.value().max);
        return std::abs(static_cast<float>(magnitude) *
                        multiplier->getChannelFloat(entry.index())) < (1 << 21);
      });
  if (op.getType().getElementTypeBitWidth() > 8)
    return;

  // A form for each channel, or none.
  Interval observed = getObservedRange(op);
  auto proveAll = [&](auto prove) {
    SmallVector<typename std::invoke_result_t<decltype(prove),
                                              RescaleFunction>::value_type>
        forms;
    for (int64_t c : llvm::seq<int64_t>(bias.size())) {
      int64_t zero = zeroPoint->getChannelInt(c);
      Interval results{observed.min - zero, observed.max - zero};
      auto form = isFloat
                      ? proveFloatChannel(prove, multiplier->getChannelFloat(c),
                                          ranges[c], results)
                      : proveIntegerChannel(prove, op.getRounding(),
                                            multiplier->getChannelInt(c),
                                            shift->getChannelInt(c), ranges[c],
                                            results);
      if (!form || !addZeroPoint(*form, zero))
        return decltype(forms)();
      forms.push_back(*form);
    }
    for (auto [sum, form] : llvm::zip_equal(bias, forms))
      sum = static_cast<int32_t>(int64_t{sum} + form.inputOffset);
    return forms;
  };
  auto collect = [&](const auto &forms, auto field) {
    return createChannelOperand(llvm::map_to_vector(forms, [&](auto &form) {
      return llvm::bit_cast<int32_t>(form.*field);
    }));
  };

  if (kernel.getMachine().prefersFloatRescale) {
    if (auto forms = proveAll(proveFloatRescale); !forms.empty()) {
      plan.provenFloat = {collect(forms, &ProvenFloatRescale::multiplier),
                          collect(forms, &ProvenFloatRescale::addend)};
      return;
    }
  }
  if (!kernel.getHooks().prefersProvenRescale(op.getRounding()))
    return;
  auto forms = proveAll(proveRescale);
  if (forms.empty())
    return;
  ProvenOperands &proven = plan.proven.emplace();
  if (kernel.getMachine().hasOnlyUniformShifts)
    if (auto factors = unifyShifts(forms, ranges); !factors.empty())
      proven.factor = createChannelOperand(factors);
  proven.multiplier = collect(forms, &ProvenRescale::multiplier);
  proven.shift = collect(forms, &ProvenRescale::shift);
  proven.resultOffset = collect(forms, &ProvenRescale::resultOffset);
  if (llvm::any_of(forms, [](auto &form) { return form.threshold != 0; }))
    proven.threshold = collect(forms, &ProvenRescale::threshold);
}

//===----------------------------------------------------------------------===//
// Emission
//===----------------------------------------------------------------------===//

Value Epilogue::emitProvenRescale(ProvenOperands &proven, Value input) {
  Value high =
      kernel.getHooks().multiplyHigh(b, input, load(proven.multiplier));
  if (proven.threshold)
    high = b.add(high, b.convert(b.isLess(input, load(*proven.threshold)),
                                 b.getI32Type()));
  if (proven.factor)
    high = b.mul(high, load(*proven.factor));
  high = b.emit<arith::ShRSIOp>(high, load(proven.shift));
  return b.add(high, load(proven.resultOffset));
}

Value Epilogue::emitProvenRescale(ProvenFloatOperands &proven, Value input) {
  auto asFloats = [&](Value bits) { return b.bitcast(bits, b.getF32Type()); };
  Value multiplier = asFloats(load(proven.multiplier));
  Value addend = asFloats(load(proven.addend));
  Value sum = b.emit<math::FmaOp>(asFloats(input), multiplier, addend);
  return b.sub(b.bitcast(sum, b.getI32Type()),
               b.like(input, ProvenFloatRescale::kZero));
}

/// Whether a zero point lies within `type`, as one given at run time must.
static bool isWithin(const MutableOperandRange &zeroPoint, Type type) {
  std::optional<TensorData> data =
      zeroPoint.empty() ? std::nullopt : matchConstant(zeroPoint[0].get());
  auto [least, greatest] = getIntegerRange(type);
  for (int64_t i = 0; data && i < data->size(); ++i)
    if (data->getInt(i) < least || data->getInt(i) > greatest)
      return false;
  return true;
}

Value Epilogue::emitRescale(RescaleOp op) {
  RescalePlan &plan = rescales[op];
  Type type = op.getType().getElementType();
  Value input = get(op.getInputMutable());
  if (plan.proven || plan.provenFloat)
    return kernel.getHooks().narrow(
        b,
        plan.proven ? emitProvenRescale(*plan.proven, input)
                    : emitProvenRescale(*plan.provenFloat, input),
        nullptr, type);

  Type inputType = getElementTypeOrSelf(op.getInput());
  Type work = inputType.isInteger(64) ? b.getI64Type() : b.getI32Type();
  input = b.convert(input, work, inputType.isUnsignedInteger());
  if (plan.hasInputOffset && op.getInputZeroPoint())
    input = b.sub(input, b.convert(get(op.getInputZeroPointMutable()), work));

  auto loadIfAny = [&](std::optional<Operand> &operand) {
    return operand ? load(*operand) : Value();
  };
  const TargetHooks &hooks = kernel.getHooks();
  // Whether saturating to 32 bits first leaves the result as it is.
  bool staysInWords = work.isInteger(32) &&
                      (type.getIntOrFloatBitWidth() <= 16
                           ? isWithin(op.getOutputZeroPointMutable(), type)
                           : type.isSignlessInteger(32) &&
                                 op.getRounding() != Rounding::Float &&
                                 matchUniformInt(op.getOutputZeroPoint()) == 0);
  Value product;
  if (op.getRounding() == Rounding::Float && staysInWords) {
    product = hooks.rescaleFloat(b, input, get(op.getMultiplierMutable()),
                                 plan.facts);
  } else if (op.getRounding() == Rounding::Float) {
    Value multiplier = get(op.getMultiplierMutable());
    product = b.emit<arith::MulFOp>(
        b.emit<arith::SIToFPOp>(multiplier.getType(), input), multiplier);
  } else if (op.getRounding() == Rounding::Twice) {
    std::optional<int64_t> zero = matchUniformInt(op.getOutputZeroPoint());
    product = hooks.rescaleTwice(
        b, input,
        {get(op.getMultiplierMutable()), loadIfAny(plan.leftShift),
         loadIfAny(plan.rightShift), loadIfAny(plan.remainderMask),
         !zero || *zero > getObservedRange(op).min});
  } else {
    Value multiplier = get(op.getMultiplierMutable());
    Value shift = get(op.getShiftMutable());
    product =
        staysInWords
            ? hooks.rescaleOnce(b, op.getRounding(), input, multiplier, shift)
            : hooks.TargetHooks::rescaleOnce(b, op.getRounding(), input,
                                             multiplier, shift);
  }
  return emitSaturation(product, op.getOutputZeroPointMutable(), type);
}

/// Rounds floats to i64, saturating; NaN gives the minimum.
static Value roundToWide(VectorBuilder &b, Value input) {
  auto compare = [&](arith::CmpFPredicate predicate, double bound) {
    return b.emit<arith::CmpFOp>(predicate, input,
                                 b.floatConstant(input.getType(), bound));
  };
  auto type = VectorType::get(getLanes(input), b.getI64Type());
  Value wide = b.emit<arith::FPToSIOp>(type, b.emit<math::RoundEvenOp>(input));
  Value isHigh = compare(arith::CmpFPredicate::OGE, 0x1p63);
  wide = b.select(isHigh, b.like(wide, INT64_MAX), wide);
  Value isLow = compare(arith::CmpFPredicate::ULE, -0x1p63);
  return b.select(isLow, b.like(wide, INT64_MIN), wide);
}

Value Epilogue::emitSaturation(Value input,
                               const MutableOperandRange &zeroPoint,
                               Type type) {
  Value zero = !zeroPoint.empty() && matchUniformInt(zeroPoint[0].get()) != 0
                   ? get(zeroPoint)
                   : Value();
  Type from = getElementTypeOrSelf(input);
  if (from == type && !zero)
    return input;
  if (type.getIntOrFloatBitWidth() <= 16 && !from.isInteger(64) &&
      isWithin(zeroPoint, type)) {
    if (from.isF32())
      input = kernel.getHooks().roundToInt(b, input, /*isBounded=*/false);
    if (!zero || !type.isSignlessInteger(8) ||
        matchUniformInt(zeroPoint[0].get()) != INT8_MIN || kernel.sharesCode)
      return kernel.getHooks().narrow(b, input, zero, type);
    // The usual zero point after a ReLU only flips a bit of each byte.
    Value bytes =
        kernel.getHooks().narrow(b, input, nullptr, b.getIntegerType(8, false));
    return b.emit<arith::XOrIOp>(bytes, b.like(bytes, INT8_MIN));
  }

  if (from.isF32())
    input = roundToWide(b, input);
  else if (!from.isInteger(32) || type.getIntOrFloatBitWidth() > 32 ||
           type.isUnsignedInteger(32))
    input = b.convert(input, b.getI64Type());
  if (zero)
    input = b.intrinsic("llvm.sadd.sat", input.getType(),
                        {input, b.convert(zero, getElementTypeOrSelf(input))});
  auto [least, greatest] = getIntegerRange(type);
  Value low = b.like(input, least);
  return b.convert(b.clamp(input, low, b.like(input, greatest)),
                   getSignless(type));
}
